"""Frozen and trainable encoders of images and clips: pretrained ones, and random filters."""
