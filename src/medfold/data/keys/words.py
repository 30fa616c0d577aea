"""What the words in a column's or a file's name say about the values that go with them."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PATIENT = _words("patient patients subject subjects subj participant person paciente paziente proband")
SHORT_PATIENT = _words("pat pt sub p")
"""These mean a patient only before a number or `id`: alone, pT is a tumour's stage."""
NUMBER = _words("no nr num number nummer numero code key # name")
"""These make an id only of a patient or a thing: `case number`, but not `follow-up number`."""
ID = NUMBER | _words("id ids uid uuid guid identifier pid mrn barcode")
FAMILY = _words("family household twin pedigree mother")
SOURCE_OF_MANY = _words("case volume video clip slide wsi specimen donor animal mouse")
THING = (
    FAMILY
    | SOURCE_OF_MANY
    | _words(
        "lesion nodule tumor tumour study exam examination visit encounter admission accession procedure "
        "series scan sample biopsy block eye group "
        "parent original source record image img fall"
    )
)
"""What several images can come from."""
VARIANT = _words(
    "aug augmented augment augmentation copy orig original flip flipped hflip vflip mirror mirrored rot "
    "rotate rotated rotation zoom zoomed crop cropped shift shifted shear blur blurred noise noisy bright "
    "brightness contrast gamma scale scaled resized"
)
"""Marks a changed copy of an image."""
VIEW = _words("left right l r lt rt od os cc mlo ap pa lat lateral frontal axial coronal sagittal")
NO_ID = _words(
    # Counters
    "slice slices frame tile patch instance row col x y z fold batch part subset shard chunk version "
    # Places, machines and readers
    "site center centre hospital clinic institution institute ward city country zip postal post scanner "
    "machine device camera vendor manufacturer model station protocol reader rad radiologist annotator "
    "rater doctor physician operator dataset "
    # Classes
    "class label category type subtype diagnosis dx icd snomed disease condition finding findings grade "
    "stage status sex gender race ethnicity view position side location localization region modality drug "
    # Measurements
    "age alter edad date datum time year years month months week weeks day days dob birth size width height "
    "weight length area diameter depth thickness spacing pixel pixels mm cm ml bmi dose score count of "
    "total mag magnification level value"
)


def split_words(name: str) -> list[str]:
    """`lesionID`, `Lesion ID` and `lesionid` all give lesion and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|\Ws\b", " ", name)
    return [piece for word in re.findall(r"[^\W\d_]+|#", spaced.lower()) for piece in _unglue(word)]


def _unglue(word: str) -> list[str]:
    for start in range(2, len(word) - 1):
        if word[start:] in ID and any(
            word[:start] in kind for kind in (PATIENT, SHORT_PATIENT, THING, NO_ID)
        ):
            return [word[:start], word[start:]]
    return [word]
