"""Keeps mini-swe-agent out of the real home, and litellm off the network."""


def settings(folder):
    """The variables to set before mini is imported, since importing it makes a folder."""
    return {
        "MSWEA_GLOBAL_CONFIG_DIR": str(folder),
        "MSWEA_SILENT_STARTUP": "1",
        "MSWEA_CONFIGURED": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
