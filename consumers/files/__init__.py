"""The file source and the file formats that it reads."""
