"""The web page: ES modules, a style sheet, and their rendering into one HTML file."""
