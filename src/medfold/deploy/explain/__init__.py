"""Grad-CAM for networks, and SHAP values for fusion models."""
