"""Advice on images and audio: which operations to use, and what the resulting policy gains."""
