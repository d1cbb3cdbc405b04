"""Maps, weights, frames and priors, from the client and from plans, beside dense matrices."""

import numpy as np
import pytest
from conftest import KEY, assert_close, is_stored, matrix, noise, wait_until
from nfft_service import Client, ConvergenceWarning, ServiceError
from scipy.linalg import block_diag

MODES, COILS, COUNT = (6, 5), 3, 70


def sense_matrix(nodes, maps):
    return np.concatenate([matrix(nodes, MODES) * each.ravel() for each in maps])


@pytest.fixture
def nodes(random):
    return random.uniform(-0.5, 0.5, (COUNT, 2))


@pytest.fixture
def factors(random):
    return {"sensitivities": noise(random, COILS, *MODES), "weights": random.random(COUNT)}


@pytest.mark.parametrize("calls", ["auto", "relay", "off"])
def test_a_plan_and_the_client_apply_maps_and_weights(url, random, nodes, factors, calls):
    dense, weights = sense_matrix(nodes, factors["sensitivities"]), np.tile(factors["weights"], COILS)
    image = noise(random, *MODES)
    samples = (dense @ image.ravel()).reshape(COILS, COUNT)
    gram = (dense.conj().T @ (weights * samples.ravel())).reshape(MODES)
    with Client(url, KEY, calls=calls) as client, client.plan(nodes, MODES, **factors) as plan:
        assert plan.samples_shape == samples.shape
        assert_close(plan.forward(image), samples)
        assert_close(plan.adjoint(samples), gram)
        assert_close(result := plan.normal(image, out=image.copy()), gram)
        assert result.via == {"auto": "shared", "relay": "relay", "off": "job"}[calls]
        assert_close(client.forward(nodes, image, sensitivities=factors["sensitivities"]), samples)
        assert_close(client.adjoint(nodes, samples, **factors), gram)
        assert_close(client.normal(nodes, image, **factors), gram)


def test_maps_and_weights_travel_once_and_again_when_they_are_gone(client, random, nodes, factors):
    image = noise(random, *MODES)
    with client.plan(nodes, MODES, **factors) as plan:

        def named():
            return plan.normal(image).job.fields["spec"]["inputs"]

        expected, first = plan.normal(image), {name: getattr(plan, name) for name in factors}
        for name, stored in first.items():
            factors[name][...] = 0
            assert named()[name] == {"id": stored.id}
            client.delete(stored)
        wait_until(lambda: all(named()[name] != {"id": stored.id} for name, stored in first.items()))
        assert_close(plan.normal(image), expected)
        last = [plan.nodes, plan.weights, plan.sensitivities]
    assert not any(is_stored(client, each) for each in last)


def test_maps_and_weights_may_be_replaced_for_good_or_for_one_call(client, random, nodes, factors):
    image = noise(random, *MODES)
    with client.plan(nodes, MODES, sensitivities=np.ones((1, *MODES))) as plan:
        bare, old = plan.normal(image), plan.sensitivities
        assert_close(plan.normal(image, **factors), expected := client.normal(nodes, image, **factors))
        assert_close(plan.normal(image), bare)
        plan.sensitivities, plan.weights = factors.values()
        assert_close(plan.normal(image), expected)
        plan.sensitivities = plan.weights = None
        assert_close(plan.normal(image), bare)
        old = type(old)(old.id, old.shape, old.dtype)
        wait_until(lambda: not is_stored(client, old))


def test_a_plan_borrows_stored_arrays(client, random, nodes, factors):
    stored = {name: client.store(each) for name, each in {"nodes": nodes, **factors}.items()}
    with client.plan(modes=MODES, **stored) as plan:
        assert_close(plan.normal(np.ones(MODES)), client.normal(nodes, np.ones(MODES), **factors))
        assert {name: getattr(plan, name) for name in stored} == stored
    assert all(is_stored(client, each) for each in stored.values())


@pytest.mark.parametrize("maps_frames", [(), (4,)])
def test_each_frame_has_its_own_nodes(client, random, maps_frames):
    nodes, maps = random.uniform(-0.5, 0.5, (4, 7, 10, 2)), noise(random, *maps_frames, COILS, *MODES)
    images, each_maps = noise(random, 4, 2, *MODES), np.broadcast_to(maps, (4, COILS, *MODES))
    with client.plan(nodes, sensitivities=maps, per_item=True) as plan:
        plan.weights = weights = plan.density()
        samples = plan.forward(images)
        results = samples, plan.adjoint(samples), plan.normal(images), plan.inverse(samples, iterations=200)
        operator = plan.linear_operator()
        assert plan.samples_shape == (4, COILS, 7, 10)
    for frame in range(4):
        with client.plan(nodes[frame], MODES, sensitivities=each_maps[frame], weights=weights[frame]) as plan:
            assert_close(weights[frame], plan.density())
            gram = plan.normal(images[frame])
            for result, expected in zip(results, (plan.forward(images[frame]), gram, gram, images[frame]), strict=True):
                assert_close(result[frame], expected, 1e-5)
    dense = block_diag(*map(sense_matrix, nodes, each_maps))
    for x, y in [(noise(random, 120), noise(random, 840)), (noise(random, 120, 3), noise(random, 840, 3))]:
        assert_close(operator @ x, dense @ x)
        assert_close(operator.H @ y, dense.conj().T @ y)


def test_an_inverse_with_a_prior_is_the_inner_step_of_an_outer_loop(client, random, nodes, factors):
    dense, weights = sense_matrix(nodes, factors["sensitivities"]), np.tile(factors["weights"], COILS)
    samples, prior = noise(random, COILS, COUNT), noise(random, *MODES)
    gram = dense.conj().T @ (weights[:, None] * dense) + 50 * np.eye(30)
    expected = np.linalg.solve(gram, dense.conj().T @ (weights * samples.ravel()) + 50 * prior.ravel()).reshape(MODES)
    solver = {"prior": prior, "regularization": 50, "residual": 1e-8, "iterations": 99}
    assert_close(client.inverse(nodes, samples, **factors, **solver), expected)
    with client.plan(nodes, MODES, **factors, tolerance=1e-10) as plan:
        cold = plan.inverse(client.store(samples), **solver)
        warm = plan.inverse(samples, initial=expected + 1e-6, **solver)
    assert_close(cold, expected)
    assert_close(warm, expected)
    assert warm.via == "shared" and warm.report["steps"] < cold.report["steps"] / 2


def test_mismatches_name_the_input(client, nodes, factors):
    for name, wrong in {"sensitivities": np.ones((COILS, 6, 4)), "weights": np.ones(COUNT + 1)}.items():
        with pytest.raises(ServiceError, match=f"inputs.{name}"), client.plan(nodes, MODES, **{name: wrong}) as plan:
            plan.normal(np.ones(MODES))
    with pytest.raises(TypeError, match="modes: required"):
        client.plan(nodes)
    with client.plan(nodes, MODES, unit="pixels") as plan:
        for call in (lambda: plan.normal(np.ones(MODES)), lambda: plan.inverse(np.ones(COUNT)), plan.density):
            with pytest.raises(ServiceError, match="unit"):
                call()
    with pytest.raises(ValueError, match="weights: a mask"):
        client.plan(nodes, MODES, weights=np.ma.masked_less(factors["weights"], 0.5))


def test_a_penalty_warns_only_far_from_its_minimum_or_short_of_a_stated_goal(client, random, nodes, recwarn):
    arguments = {"samples": noise(random, COUNT), "penalty": {"kind": "tv", "weight": 1}}
    with client.plan(nodes, MODES) as plan:
        assert not plan.inverse(**arguments, iterations=30).report["converged"] and not recwarn
        for solver in ({"iterations": 2}, {"iterations": 30, "residual": 1e-12}):
            with pytest.warns(ConvergenceWarning):
                plan.inverse(**arguments, **solver)


def test_a_long_run_has_the_objective_of_every_step(client, random):
    nodes, penalty = random.normal(0, 0.05, 60), {"kind": "wavelet", "weight": 1e-6}
    image = client.inverse(nodes, noise(random, 60), 32, penalty=penalty, iterations=1010, residual=0)
    assert len(image.objectives) == len(image.residuals) == 1010
    assert image.objectives[10:].tolist() == image.report["objectives"]
