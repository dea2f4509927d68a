"""The share of labels that are wrong, from a model's probabilities."""

import numpy as np

from evalcore.util.arrays import Z95, Floats, Ints

_LEAST_PROBABILITY = 1e-6  # below it, a file's rounding decides
_NO_NOISE, _MOST_NOISE = 1e-9, 0.4
_SHARPNESS = (0.05, 20)  # the range of the factor on the log probabilities


def noise_rate(probabilities: Floats, labels: Ints, counts: Floats, *, rescales: bool) -> float:
    """By maximum likelihood, if each label is right or else, with chance ε, any other class: 0 unless ε is clear.

    P(label) = (1 − ε) q + ε (1 − q) / (K − 1), where q = softmax(a log p + b). The offsets b allow for a bias towards
    some classes. If it `rescales`, the factor a is fitted too, which allows for a model that is too sure of itself.
    """
    from scipy.optimize import minimize  # slow to import
    from scipy.special import softmax

    logs, places, others = (
        np.log(np.maximum(probabilities, _LEAST_PROBABILITY)),
        np.arange(len(labels)),
        probabilities.shape[1] - 1,
    )
    shares = counts / counts.sum()

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        noise, factor, offsets = parameters[0], parameters[1], parameters[2:]
        chances = softmax(factor * logs + offsets, axis=1)
        given = chances[places, labels]
        likelihoods = (1 - noise) * given + noise * (1 - given) / others
        by_logit = -chances
        by_logit[places, labels] += 1
        by_logit *= (shares * (1 - noise - noise / others) * given / likelihoods)[:, None]
        by_noise = shares @ (((1 - given) / others - given) / likelihoods)
        return -float(shares @ np.log(likelihoods)), -np.array(
            [by_noise, (by_logit * logs).sum(), *by_logit.sum(axis=0)]
        )

    def best(most_noise: float) -> tuple[float, float]:
        bounds = [(_NO_NOISE, most_noise), _SHARPNESS if rescales else (1, 1), *[(None, None)] * (others + 1)]
        start = np.array([most_noise / 20, 1, *np.zeros(others + 1)])
        result = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds)
        return float(result.x[0]), float(result.fun)

    (noise, loss), (_, loss_without) = best(_MOST_NOISE), best(_NO_NOISE)
    return noise if 2 * counts.sum() * (loss_without - loss) > Z95**2 else 0.0
