"""PLCOm2012 and Brock: published logistic models of lung cancer risk. For research, not for patient care."""

import math
from typing import Literal

Race = Literal["white", "black", "hispanic", "asian", "american_indian", "pacific_islander"]
IndigenousRace = Literal["american_indian", "pacific_islander"]

PLCO_HIGH_RISK = 0.0151
BROCK_HIGH_RISK = 0.10

_RACE_TERMS = {"white": 0.0, "black": 0.3944778, "hispanic": -0.7434744, "asian": -0.466585}
_DISPUTED_RACE_TERM = 1.027152


class NotApplicable(Exception):
    """The model gives no number for this person or nodule. The message is the reason."""


def plcom2012(
    *,
    age: float,
    education: float,
    bmi: float,
    copd: bool,
    cancer_history: bool,
    family_history: bool,
    current_smoker: bool,
    cigarettes_per_day: float,
    years_smoked: float,
    years_quit: float,
    race: Race,
    higher_risk_race: IndigenousRace | None = None,
) -> float:
    """The six-year risk of lung cancer for a person who has smoked.

    Implementations disagree on which of two groups has a raised risk; `higher_risk_race` names it.
    """
    _require(cigarettes_per_day != 0 and years_smoked != 0, "never smoked")
    _require(1 <= cigarettes_per_day <= 200, "cigarettes_per_day is outside 1 to 200")
    _require(50 <= age <= 80, "age is outside 50 to 80")
    _require(education in range(1, 7), "education is not a level from 1 to 6")
    _require(10 <= bmi <= 100, "bmi is outside 10 to 100")
    _require(years_smoked > 0 and years_quit >= 0, "years_smoked or years_quit is negative")
    _require(years_smoked + years_quit <= age, "years_smoked and years_quit add up to more than age")
    _require(not (current_smoker and years_quit), "a current smoker has years_quit above 0")
    _require(
        race in _RACE_TERMS or higher_risk_race is not None,
        f"sources disagree on the coefficient for {race}: choose with --higher-risk-race",
    )
    return _logistic(
        -4.532506
        + 0.0778868 * (age - 62)
        - 0.0812744 * (education - 4)
        - 0.0274194 * (bmi - 27)
        + 0.3553063 * copd
        + 0.4589971 * cancer_history
        + 0.587185 * family_history
        + 0.2597431 * current_smoker
        - 1.822606 * (10 / cigarettes_per_day - 0.4021541613)
        + 0.0317321 * (years_smoked - 27)
        - 0.0308572 * (years_quit - 10)
        + _RACE_TERMS.get(race, _DISPUTED_RACE_TERM * (race == higher_risk_race))
    )


def brock(
    *,
    age: float,
    female: bool,
    family_history: bool,
    emphysema: bool,
    diameter_mm: float,
    part_solid: bool,
    non_solid: bool,
    upper_lobe: bool,
    nodule_count: float,
    spiculation: bool,
) -> float:
    """The chance that one nodule is malignant, by the full model."""
    _require(18 <= age <= 110, "age is outside 18 to 110")
    _require(1 <= diameter_mm <= 30, "diameter_mm is outside 1 to 30")
    _require(nodule_count in range(1, 101), "nodule_count is not a whole number from 1 to 100")
    _require(not (part_solid and non_solid), "the nodule is both part_solid and non_solid")
    return _logistic(
        -6.7892
        + 0.0287 * (age - 62)
        + 0.6011 * female
        + 0.2961 * family_history
        + 0.2953 * emphysema
        - 5.3854 * ((diameter_mm / 10) ** -0.5 - 1.58113883)
        + 0.377 * part_solid
        - 0.1276 * non_solid
        + 0.6581 * upper_lobe
        - 0.0824 * (nodule_count - 4)
        + 0.7729 * spiculation
    )


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise NotApplicable(reason)


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
