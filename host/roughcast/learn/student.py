"""The default trainer: adaptive BP on a teacher's answers, which have no scatter for it to overfit."""

from __future__ import annotations

import numpy as np

from roughcast.learn.backprop import Schedule, Weights, descend
from roughcast.learn.problem import Floats, Indices
from roughcast.learn.results import Curve
from roughcast.learn.scaling import TrainingSet, standardise
from roughcast.learn.teacher import ridge, teach

MIN_QUESTIONS, MAX_QUESTIONS, QUESTIONS_A_ROW = 3500, 8000, 12
BETWEEN = 0.4  # the share of questions whose settings lie between the trained levels
BEYOND = 0.05  # how far past two rows a mix of them may go
FAR, FAR_DEVIATIONS = 0.05, 2.0  # the share that have a column thrown well away from the data, and how far
STEEPNESS = 1.5
WHITENING_FLOOR = 0.1
PLANE_PENALTY, OUTPUT_PENALTY = 1e-2, 1e-6  # for each question


def _signals(training_set: TrainingSet, first: Indices, moved: Floats, rng: np.random.Generator) -> Floats:
    """The signals of rows `first`, following their parameters as those are `moved`, and straying a little."""
    parameters, signals = training_set.x[:, ~training_set.measured], training_set.x[:, training_set.measured]
    parameters = parameters - parameters.mean(axis=0)
    slopes = ridge(parameters, signals, 1.0)
    unexplained = signals - parameters @ slopes
    one, other = rng.choice(unexplained, (2, len(first)))
    stray = one - other + rng.normal(0, unexplained.std(axis=0) / 2, one.shape)
    return signals[first] + moved @ slopes + rng.random((len(first), 1)) * stray


def ask(training_set: TrainingSet, rng: np.random.Generator) -> Floats:
    """Passes that might come next: crosses of two rows, with signals that suit their new parameters."""
    x, numeric = training_set.x, ~training_set.categorical
    count = int(np.clip(QUESTIONS_A_ROW * len(x), MIN_QUESTIONS, MAX_QUESTIONS))
    first, second = np.resize(rng.permutation(len(x)), count), rng.integers(len(x), size=count)
    by_input = (count, len(training_set.inputs))
    crossed = (rng.random(by_input) < rng.random((count, 1)))[:, training_set.owner]
    mixed = (rng.random((count, 1)) < BETWEEN) & numeric
    share = np.where(mixed, rng.uniform(-BEYOND, 1 + BEYOND, by_input)[:, training_set.owner], 1)
    moved = crossed * share * (x[second] - x[first])
    questions = x[first] + moved
    questions[:, training_set.measured] = _signals(training_set, first, moved[:, ~training_set.measured], rng)
    thrown = (rng.random(questions.shape) < FAR / x.shape[1]) & numeric
    return questions + thrown * rng.normal(0, FAR_DEVIATIONS, questions.shape)


def _first_weights(x: Floats, units: int, rng: np.random.Generator) -> Weights:
    """Each unit starts with its steep part at one of the questions."""
    slopes = rng.normal(0, STEEPNESS / np.sqrt(x.shape[1]), (x.shape[1], units))
    biases = -np.sum(rng.choice(x, units).T * slopes, axis=0)
    return Weights(np.vstack([slopes, biases]), rng.normal(0, 0.1, units), np.zeros(x.shape[1] + 1))


def study(
    training_set: TrainingSet, y: Floats, units: int, schedule: Schedule, rng: np.random.Generator
) -> tuple[Weights, Curve]:
    """A network for `y`, which is standardised."""
    questions = ask(training_set, rng)
    answers = teach(training_set, y, questions, rng)

    # Far from the data the sigmoids level off and leave the linear path, so that is a damped power law.
    centre = questions.mean(axis=0)
    plane = ridge(questions - centre, answers, PLANE_PENALTY * len(answers))
    bends, level, size = standardise(answers - questions @ plane)

    # Descent crawls along the directions in which collinear signals differ, unless they are whitened.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(questions.T)))
    whitening = axes / np.sqrt(variances + WHITENING_FLOOR) @ axes.T
    x = (questions - centre) @ whitening
    weights, curve = descend(x, bends, _first_weights(x, units, rng), schedule, rng)

    # The output layer is linear, so its best weights for this hidden layer can be solved for.
    activations = weights.activations(x)
    mean = activations.mean(axis=0)
    output = size * ridge(activations - mean, bends, OUTPUT_PENALTY * len(bends))
    slopes = whitening @ weights.hidden[:-1]
    hidden = np.vstack([slopes, weights.hidden[-1] - centre @ slopes])
    return Weights(hidden, output, np.append(plane, level - mean @ output)), curve
