"""What any folder needs to declare routes. The daemon serves them."""
