import copy
import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import (
    api_test,
    parallel_api_test,
    parallel_seed_test,
    render_test,
    seed_test,
    state_test,
)
from pettingzoo.utils import parallel_to_aec

import keepaway
from keepaway.envs import aec_env, parallel_env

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
    session, acted_at = env.unwrapped._game.session, {}
    first = session.time
    for agent in env.agent_iter():
        _, reward, lost, cut, info = env.last()
        session.reload()  # On sim, a step plays the match behind its session's back.
        now = session.desk.episode_began if lost else session.time
        assert reward == now - acted_at.get(agent, first)
        acted_at[agent] = now
        env.step(None if lost or cut else 1)
    env.close()
    assert info["hold_cycles"] >= now - first > 0


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("count", [None, 33])
def test_a_copy_is_an_independent_game(duplicate, count):
    env = gymnasium.make_vec(NAME, count) if count else gymnasium.make(NAME)
    hold = np.zeros(count, int) if count else 0
    env.reset(seed=2)
    env.step(hold)
    twin = duplicate(env)
    ours, theirs = ([each.step(hold)[0] for _ in range(4)] for each in (twin, env))
    assert np.array_equal(ours, theirs)
    assert not np.array_equal(ours[0], ours[-1])


def test_a_game_on_a_server_cannot_be_copied():
    with gymnasium.make(NAME, backend="mock") as env:
        env.reset(seed=0)
        with pytest.raises(keepaway.InputError, match="cannot be copied"):
            copy.deepcopy(env)


@pytest.mark.parametrize("limit", [{"max_cycles": 60}, {"max_episode_steps": 4}])
def test_the_vector_environment_plays_as_single_ones_do(limit):
    native, singles = (
        gymnasium.make_vec(NAME, 33, vectorization_mode=mode, **limit) for mode in (None, "sync")
    )
    assert type(native).__name__ == "KeepawayVectorEnv"
    mask, ends = np.arange(33) % 3 == 0, np.zeros(2)
    for seed, chosen in ((5, None), (None, mask), ([1, None, 2] * 11, None), (7, ~mask)):
        ours, theirs = (
            each.reset(seed=seed, options=None if chosen is None else {"reset_mask": chosen})
            for each in (native, singles)
        )
        assert np.array_equal(ours[0], theirs[0])
        assert np.array_equal(ours[1]["_keeper"], theirs[1]["_keeper"])
        for actions in np.random.default_rng(0).integers(4, size=(50, 33)):
            ours, theirs = native.step(actions), singles.step(actions)
            for one, other in zip(ours[:4], theirs[:4], strict=True):
                assert np.array_equal(one, other)
            ends += ours[2].sum(), ours[3].sum()
    assert ends.all()
    assert np.array_equal(native.reset(seed=np.arange(33))[0], singles.reset(seed=0)[0])


def test_a_vector_environment_works_after_a_fork():
    envs, hold = gymnasium.make_vec(NAME, 32), np.zeros(32, int)
    envs.reset(seed=0)
    envs.step(hold)
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()
    child = forking.Process(target=lambda: theirs.send(envs.step(hold)[0]), daemon=True)
    child.start()
    assert ours.poll(20)
    assert np.array_equal(ours.recv(), envs.step(hold)[0])


@pytest.mark.parametrize("action", [4, -1, 1.5, None])
def test_a_bad_action_is_refused(action):
    env, many = gymnasium.make(NAME, disable_env_checker=True), gymnasium.make_vec(NAME, 2)
    for target, given in ((env, action), (many, [0, action])):
        target.reset(seed=0)
        with pytest.raises(keepaway.InputError, match="0 to 3"):
            target.step(given)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("sides", ["keepers", "takers", "both"])
def test_pettingzoos_own_checks_of_the_parallel_form(sides):
    def make(**options):
        return parallel_env("4v3", sides, max_cycles=150, **options)

    parallel_api_test(make(), num_cycles=300)
    parallel_seed_test(make, num_cycles=100)
    api_test(parallel_to_aec(make()), num_cycles=100)
    state_test(parallel_to_aec(make()), make())
    render_test(lambda render_mode: parallel_to_aec(make(render_mode=render_mode)))


def play_both_sides(env):
    """Keepers hold, and takers go for the ball."""
    actions = {name: [0, 12] if name.startswith("keeper") else 0 for name in env.agents}
    return env.step(actions)


def test_the_parallel_form_pays_each_side_the_hold_time_and_tells_the_true_state(backend):
    env, earned, errors = parallel_env("3v2", "both", backend=backend), [], []
    env.reset(seed=1)
    while env.agents:
        observations, rewards, lost, _, infos = play_both_sides(env)
        earned.append([rewards["keeper_2"], rewards["taker_0"]])
        if 3 <= len(earned) <= 15 and infos["taker_1"]["decides"]:
            errors.append(np.abs(observations["taker_1"][5:7] - env.state()[20:22]).max())
    env.close()
    # The taker runs by then, so a stale state would show. A collision can throw it by a metre.
    assert 0 < min(errors) < 0.2
    held = infos["keeper_0"]["hold_cycles"]
    assert np.sum(earned, axis=0).tolist() == [held, -held]
    assert all(lost.values()) and 20 < held < 200


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_parallel_game_is_copied_in_mid_episode(clone):
    advised = keepaway.train("4v3", backend="sim", episodes=5, source="best-3v2").weights
    env = parallel_env("4v3", "takers", policy=advised)
    env.reset(seed=2)
    play_both_sides(env)
    games = []
    for each in (clone(env), env):
        games.append([each.state().tolist()])
        while each.agents:
            games[-1].append(play_both_sides(each)[0]["taker_0"].tolist())
    assert games[0] == games[1]
    assert len(games[0]) > 20


def test_the_parallel_form_refuses_what_it_cannot_use():
    for options in ({"sides": "takers", "takers": "chase"}, {"policy": "hand"}, {"sides": "all"}):
        with pytest.raises(keepaway.InputError):
            parallel_env(**options)
    env = parallel_env("3v2")
    env.reset(seed=0)
    for action, cause in (
        (None, "has no action"),
        (1, "a pass and a spot"),
        ([9, 99], "from 0 to"),
    ):
        with pytest.raises(keepaway.InputError, match=cause):
            env.step(dict.fromkeys(env.agents, action))


def test_the_vector_meets_a_mix_of_takers_as_single_games_do():
    options = {"task": "3v2", "takers": "chase,learned", "positioning": "team-3v2"}
    native, looped = (
        gymnasium.make_vec(NAME, 3, vectorization_mode=mode, **options) for mode in (None, "sync")
    )
    assert np.array_equal(native.reset(seed=5)[0], looped.reset(seed=5)[0])
    for _ in range(300):
        assert np.array_equal(*(envs.step(np.zeros(3, int))[1] for envs in (native, looped)))
