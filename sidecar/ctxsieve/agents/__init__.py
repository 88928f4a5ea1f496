"""Ready-made agents: a folder for each, behind `agent.Agent`, listed in `registry`."""
