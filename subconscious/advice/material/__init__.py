"""What goes into the model's requests, and how it is laid out."""
