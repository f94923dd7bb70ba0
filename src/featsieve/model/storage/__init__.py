"""The saved-model file: its schema, and the migrations from earlier formats."""
