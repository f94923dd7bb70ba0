"""The default predictor: a ridge model or a small network, chosen and calibrated out of fold."""
