"""The feature-selection ensemble of Pereira et al. 2018."""
