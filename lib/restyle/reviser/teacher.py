"""A pretrained teacher, at training time only: it labels the editor's attempts for the verifier.

A verifier that has read real sentences alone has never seen a clumsy or half-made flip, and those
are what it has to tell from good ones.
"""

import random
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.data.examples import TrainingSet
from restyle.data.typed import plain_text
from restyle.data.vocabulary import FIRST_WORD, Ids
from restyle.errors import UserError
from restyle.evaluation.pretrained import SENTIMENT, hub_model
from restyle.nets.layers import by_length, drop_words, ended, has_bfloat16
from restyle.parameters import Params
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.redrafts import attempts, random_flips
from restyle.reviser.verifier import Verifier
from restyle.reviser.verifier_training import reader_loss
from restyle.training import Terms, Trainer

PROMPT = "Review: {text} {attribute}:"
ATTEMPTS = 3  # for each sentence
SHARPNESS = 4.0  # brings the teacher's log-odds to the scale of a classifier trained on labels
TEMPERATURE = 3.0  # so that the student learns how sure the teacher is, even of clear cases
REAL = 0.5  # the weight of real sentences, which keep the corpus's own sense of a style
EPOCHS = 3
BIAS = 1.0


@dataclass
class Teacher:
    """An instruction-tuned encoder-decoder, asked for the first attribute's label."""

    name: str
    data: TrainingSet
    device: torch.device

    def __post_init__(self) -> None:
        if self.name.split("/")[-1] in SENTIMENT:
            raise UserError(f"{self.name} judges rewrites, so it cannot also teach them.")
        self._tokeniser, self._model = hub_model(self.name, "AutoModelForSeq2SeqLM")
        self._attribute, labels = next(iter(self.data.attributes.items()))
        self._answers = [
            [self._tokeniser(form).input_ids[0] for form in (label.lower(), label.capitalize())]
            for label in map(str, labels)
        ]

    def logits(self, rows: list[Ids]) -> Tensor:  # [batch, labels], centred
        return by_length(self._ask, rows, 64)

    def _ask(self, rows: list[Ids]) -> Tensor:
        words = self.data.vocabulary.words
        prompts = [
            PROMPT.format(text=plain_text([words[at] for at in ids]), attribute=self._attribute.capitalize())
            for ids in rows
        ]
        batch = self._tokeniser(prompts, padding=True, return_tensors="pt").to(self.device)
        start = torch.full_like(batch.input_ids[:, :1], self._model.config.decoder_start_token_id)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            logits = self._model.to(self.device)(**batch, decoder_input_ids=start, use_cache=False).logits
        found = logits[:, 0, self._answers].float().logsumexp(dim=2)
        return found - found.mean(dim=1, keepdim=True)


@dataclass
class Lesson:
    ids: Ids
    logits: list[float]

    def __len__(self) -> int:
        return len(self.ids)


def teach_verifier(network: AnchoredNetwork, data: TrainingSet, params: Params, trainer: Trainer) -> None:
    def ask() -> list[tuple[Ids, list[float]]]:
        teacher = Teacher(str(params.teacher), data, trainer.device)
        words = [[word] for word in range(FIRST_WORD, len(data.vocabulary))]
        found = list(zip(words, teacher.logits(words).tolist(), strict=True))
        for flips in random_flips(data, params.teacher_sentences, trainer.allowance(0.3)):
            rows = attempts(network, data, flips, ATTEMPTS)
            rows += [data.examples[at].ids for at, _, _ in flips[::3]]
            found += zip(rows, teacher.logits(rows).tolist(), strict=True)
        return found

    lessons = [Lesson(*answer) for answer in trainer.once("teacher", ask)]
    fit_lessons(network.verifier, lessons, data, params, trainer)


def fit_lessons(
    verifier: Verifier, lessons: list[Lesson], data: TrainingSet, params: Params, trainer: Trainer
) -> None:
    on_real = reader_loss(verifier, data, 0, params)
    # Most single words have no style, so what the teacher says of the middling one is its bias.
    bias = torch.tensor([lesson.logits for lesson in lessons if len(lesson) == 1]).median(dim=0).values

    def loss(batch: list[Lesson], progress: float) -> Terms:
        said = SHARPNESS * (torch.tensor([lesson.logits for lesson in batch]) - BIAS * bias)
        # "Mixed" has the logit 0, so it takes its share of what the teacher is unsure of.
        beliefs = (nn.functional.pad(said, (0, 1)) / TEMPERATURE).softmax(dim=1).to(trainer.device)
        ids = drop_words(ended([lesson.ids for lesson in batch], trainer.device), 0.02)
        each = [
            nn.functional.cross_entropy(logits / TEMPERATURE, beliefs)
            for logits in verifier.member_logits(ids, 0)
        ]
        taught = torch.stack(each).mean()
        real = on_real(random.choices(data.examples, k=len(batch) // 4 + 1), progress)["loss"]
        return {"loss": TEMPERATURE**2 * taught + REAL * real, "taught": taught, "real": real}

    trainer.fit("lessons", verifier.readers[0], lessons, loss, epochs=EPOCHS, share=0.1)
