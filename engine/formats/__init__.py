"""Files in and out, one module per format. The content of a file decides its format."""
