"""Gymnasium and PettingZoo environments over the backends. `keepaway.envs` exports them."""
