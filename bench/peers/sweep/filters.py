"""Systems and their filters. Maps and the localiser are in localization.py."""

from sweep import gaussian_filters, localization, system_filters

FEATURES = [*gaussian_filters.FEATURES, *system_filters.FEATURES, *localization.FEATURES]
