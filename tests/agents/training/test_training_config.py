import pytest

from herding_agents.training.algorithms import DDPG, register_algorithm
from herding_agents.training.config import Experiment, TrainingConfig, load_experiment
from herding_env import ConfigError, load_config


def training(*sections, **env):
    return load_experiment(None, env, *({"training": section} for section in sections)).training


def test_stable_baselines3s_names_stand_for_ours():
    theirs = {"total_timesteps": 9, "n_envs": 3, "gamma": 0.5, "tau": 0.1, "n_steps": 2}
    theirs |= {"learning_starts": 4, "net_arch": [7]}
    ours = {"steps": 9, "envs": 3, "discount": 0.5, "target_rate": 0.1, "return_steps": 2}
    ours |= {"warm_up": 4, "network": [7]}
    assert training(theirs) == training(ours)
    assert TrainingConfig(**theirs) == TrainingConfig(**ours)
    assert training({"discount": 0.1}, {"gamma": 0.2}).gamma == 0.2
    assert training({"gamma": 0.2}, {"discount": 0.1}).discount == 0.1
    assert training(theirs).as_dict().items() >= ours.items()


def test_a_subclass_may_set_a_default_under_either_name():
    @register_algorithm
    class Patient(DDPG):
        algorithm: str = "patient"
        discount: float = 0.999
        tau: float = 0.001

    arguments = training({"algorithm": "patient"}).arguments(None, 0)
    assert (arguments["gamma"], arguments["tau"]) == (0.999, 0.001)
    assert training({"algorithm": "patient", "gamma": 0.5}).as_dict()["discount"] == 0.5


def test_too_many_variants_get_a_plain_message():
    with pytest.raises(
        ConfigError, match=r"^training.variants: there must be from 1 to 64, got 200$"
    ):
        training({"variants": [{"flock.size": size} for size in range(1, 201)]})


def test_n_steps_is_the_rollout_of_ppo_and_never_the_total():
    ppo = training({"n_steps": 512}, {"algorithm": "PPO"})
    assert (ppo.rollout_steps, ppo.return_steps, ppo.steps) == (512, 5, 1_500_000)
    for spelling in ("n_step", "nsteps", "n-steps", "N_STEPS"):
        with pytest.raises(ConfigError, match="did you mean 'n_steps'"):
            training({spelling: 3})


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"gamma": 0.5, "discount": 0.5}, "are one key"),
        ({"algorithm": "ppo", "buffer_size": 9000}, "buffer_size has no effect.*algorithm is ppo"),
        ({"algorithm": "ppo", "tau": 0.5}, "target_rate has no effect"),
        ({"algorithm": "sac", "exploration": 0.1}, "exploration has no effect"),
        ({"algorithm": "sac", "compiled_update": True}, "compiled_update has no effect"),
        ({"rollout_steps": 16}, "rollout_steps has no effect"),
        ({"algorithm": "dqn"}, "unknown algorithm 'dqn'"),
        ({"critic_observation": "sumary"}, "did you mean 'summary'"),
        ({"variants": [{}, {"scenario": "pen"}]}, "not 'scenario'"),
        ({"variants": [{}, {"training.discount": 0.5}]}, "not 'training'"),
        ({"init": "dpdg"}, "did you mean 'ddpg'"),
    ],
)
def test_a_key_that_cannot_take_effect_is_refused(section, message):
    with pytest.raises(ConfigError, match=message):
        training(section)


def test_a_key_that_every_variant_overrules_is_refused():
    variants = {"training.variants": [{"flock.size": 10}, {"flock": {"size": 20}}]}
    with pytest.raises(ConfigError, match=r"flock\.size has no effect, because training\.variants"):
        load_experiment(None, variants, {"flock.size": 50})


def test_a_later_layer_may_change_the_algorithm():
    assert training({"buffer_size": 9000}, {"algorithm": "ppo"}).algorithm == "ppo"


def test_the_critic_sees_the_summary_wherever_the_actor_sees_less():
    assert training({}).critic_observation == "auto"
    assert training({}, task={"observation": "centre"}).critic_observation == "summary"
    assert training({}, sensing={"noise": 1}).critic_observation == "summary"


def test_an_experiment_built_by_hand_equals_a_loaded_one():
    built = Experiment(load_config(), TrainingConfig(algorithm="sac", steps=5))
    assert built == load_experiment(None, {"training": {"algorithm": "sac", "steps": 5}})
    assert Experiment.from_dict(built.as_dict()) == built
