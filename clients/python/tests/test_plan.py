import numpy as np
import pytest
from conftest import assert_close, matrix, noise, wait_until
from nfft_service import ServiceError
from scipy.sparse.linalg import lsqr

MODES = (8, 5)


@pytest.fixture
def nodes(random):
    return random.uniform(-0.5, 0.5, (10, 30, 2))


def test_nodes_travel_once_and_again_when_they_are_gone(client, random, nodes):
    coefficients = noise(random, *MODES)
    expected = (matrix(nodes, MODES) @ coefficients.ravel()).reshape(10, 30)
    with client.plan(nodes, MODES) as plan:
        first = plan.nodes
        nodes[:] = 0
        assert plan.forward(coefficients).job.fields["spec"]["inputs"]["nodes"] == {"id": first.id}
        client.delete(first)
        # A worker trusts what it knows of a stored array for a second.
        wait_until(lambda: plan.forward(coefficients).job.fields["spec"]["inputs"]["nodes"] != {"id": first.id})
        result = plan.forward(coefficients)
        second = plan.nodes
    assert_close(result, expected)
    assert second != first
    for look_up in (lambda: client.download(second), result.job.refresh):
        with pytest.raises(ServiceError, match="There is no"):
            look_up()


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_operator_is_the_matrix(client, random, nodes, sign):
    operator = client.plan(nodes, MODES, sign=sign, tolerance=1e-9).linear_operator()
    dense = matrix(-sign * nodes, MODES)
    for x, y in [(noise(random, 40), noise(random, 300)), (noise(random, 40, 3), noise(random, 300, 3))]:
        assert_close(operator @ x, dense @ x, 1e-9)
        assert_close(operator.H @ y, dense.conj().T @ y, 1e-9)
    assert (operator @ np.ones(40, "f4")).dtype == operator.dtype == np.complex128


def test_scipy_solves_with_the_operator(client, random, nodes):
    truth = noise(random, 40)
    operator = client.plan(nodes, MODES, tolerance=1e-9).linear_operator()
    assert_close(lsqr(operator, matrix(nodes, MODES) @ truth, atol=1e-9, btol=1e-9)[0], truth)


def test_nodes_travel_again_when_their_file_is_lost(client, data_folder, nodes):
    with client.plan(nodes, MODES) as plan:
        (file,) = data_folder.rglob(f"{plan.nodes.id}*")
        file.unlink()
        assert_close(plan.forward(np.ones(MODES)).ravel(), matrix(nodes, MODES).sum(axis=1))
