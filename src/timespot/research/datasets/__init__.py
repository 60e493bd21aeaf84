"""Annotations, and the stored features of videos and sentences."""

from timespot.research.datasets.annotations import read_annotations
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.query import Query, grouped
from timespot.research.datasets.text import QueryTexts
from timespot.research.datasets.training_set import Example, TrainingSet

__all__ = ["Example", "FeatureStore", "Query", "QueryTexts", "TrainingSet", "grouped", "read_annotations"]
