import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

import keepaway
from keepaway.envs import aec_env

NAME = "keepaway.envs:Keepaway-v0"


@pytest.mark.filterwarnings("error")
def test_gymnasiums_own_checks():
    check_env(gymnasium.make(NAME, task="4v3", render_mode="rgb_array").unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_own_checks():
    api_test(aec_env(task="4v3"), num_cycles=300)
    seed_test(lambda: aec_env(task="5v4"), num_cycles=100)
    render_test(lambda render_mode: aec_env(task="3v2", render_mode=render_mode))


def test_an_environment_is_the_game_that_sim_plays():
    env, held = gymnasium.make(NAME, task="4v3"), []
    env.reset(seed=3)
    while len(held) < 30:
        *_, lost, _, info = env.step(0)
        if lost:
            held.append(info["hold_cycles"] / 10)
            env.reset()
    assert (
        held
        == keepaway.evaluate(
            "4v3", "hold", backend="sim", seed=3, episodes=30
        ).episodes.hold_seconds.tolist()
    )


def test_losing_the_ball_is_told_from_a_time_limit(backend):
    with gymnasium.make(
        NAME, task="3v2", backend=backend, max_cycles=32, render_mode="rgb_array"
    ) as env:
        endings = set()
        for episode in range(25):
            observation, _ = env.reset(seed=0 if episode == 0 else None)
            lost, cut, total = False, False, 0
            picture = env.render()
            while not (lost or cut):
                observation, reward, lost, cut, info = env.step(0)
                total += reward
            assert observation in env.observation_space
            assert 0 < total <= info["hold_cycles"]
            assert not cut or info["hold_cycles"] >= 32
            endings.add((lost, cut))
        assert endings == {(True, False), (False, True)}
        assert (picture.shape, picture.dtype) == ((360, 360, 3), np.uint8)
        assert (picture == (240, 196, 25)).all(axis=2).sum() > 200  # The keepers.


def test_each_keeper_earns_the_cycles_since_its_own_last_action(backend):
    env = aec_env(task="4v3", backend=backend)
    env.reset(seed=1)
    earned, actors = dict.fromkeys(env.agents, 0), set()
    for agent in env.agent_iter():
        _, reward, lost, cut, _ = env.last()
        earned[agent] += reward
        actors |= set() if lost else {agent}
        env.step(None if lost or cut else 1)
    env.close()
    assert len(set(earned.values())) == 1
    assert actors


def test_the_vector_environment_plays_as_single_ones_do():
    terms = {"num_envs": 9, "task": "4v3", "max_cycles": 60}
    native, singles = (
        gymnasium.make_vec(NAME, vectorization_mode=mode, **terms) for mode in (None, "sync")
    )
    assert type(native).__name__ == "KeepawayVectorEnv"
    assert np.array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    ends = np.zeros(2)
    for actions in np.random.default_rng(0).integers(4, size=(200, 9)):
        ours, theirs = native.step(actions), singles.step(actions)
        for one, other in zip(ours[:4], theirs[:4], strict=True):
            assert np.array_equal(one, other)
        ends += ours[2].sum(), ours[3].sum()
    assert ends.all()
    native.close()


@pytest.mark.parametrize("action", [4, -1, 1.5, None])
def test_a_bad_action_is_refused(action):
    env, many = gymnasium.make(NAME, disable_env_checker=True), gymnasium.make_vec(NAME, 2)
    for target, given in ((env, action), (many, [0, action])):
        target.reset(seed=0)
        with pytest.raises(keepaway.InputError, match="0 to 3"):
            target.step(given)
