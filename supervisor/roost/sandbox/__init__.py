"""What a program may touch, and the one way to start a program for a checkout."""
