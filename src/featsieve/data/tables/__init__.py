"""Tables of cells, from whatever file: their header, their orientation and their columns."""
