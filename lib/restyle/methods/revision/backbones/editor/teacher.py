"""A pretrained teacher, at training time only: it labels the editor's attempts for the verifier.

A verifier that has read real sentences alone has never seen a clumsy or half-made flip, and those
are what it has to tell from good ones.
"""

import random
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.errors import UserError
from restyle.core.hub import SENTIMENT, hub_model
from restyle.core.layers import by_length, drop_words, ended, has_bfloat16
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import TrainingSet
from restyle.methods.revision.backbones.editor.config import Config
from restyle.methods.revision.backbones.editor.drafts import Triple
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.backbones.editor.redrafts import attempts, random_flips
from restyle.methods.revision.backbones.editor.verifier_training import reader_loss
from restyle.methods.revision.predictors import log_odds
from restyle.text.typed import plain_text
from restyle.text.vocabulary import FIRST_WORD, Ids

PROMPT = "Review: {text} {attribute}:"
ATTEMPTS = 3  # for each sentence
SHARPNESS = 4.0  # brings the teacher's log-odds to the scale of a classifier trained on labels
TEMPERATURE = 3.0  # so that the student learns how sure the teacher is, even of clear cases
REAL = 0.5  # the weight of real sentences, which keep the corpus's own sense of a style
EPOCHS = 4
SURE = 1.0  # log-odds, on that scale, with which a rewrite must have its style to be learnt from


@dataclass
class Teacher:
    """An instruction-tuned encoder-decoder, asked for a sentence's label."""

    name: str
    data: TrainingSet
    device: torch.device

    def __post_init__(self) -> None:
        if self.name.split("/")[-1] in SENTIMENT:
            raise UserError(f"{self.name} judges rewrites, so it cannot also teach them.")
        if len(self.data.classes) > 1:
            raise UserError("A teacher takes a corpus with one attribute.")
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


class Tutoring:
    """The teacher's part in training one network. Every answer is kept, to teach the verifier again."""

    def __init__(self, teacher: Teacher, network: AnchoredNetwork, config: Config, trainer: Trainer) -> None:
        self.teacher, self.data = teacher, teacher.data
        self.network, self.config, self.trainer = network, config, trainer
        self.lessons = [Lesson(*answer) for answer in trainer.once("teacher", self._ask_about_attempts)]
        # Most words have no style, so the middling one shows which label the teacher leans to.
        # Sentences give it more to go on, and there it leans about half as far.
        self.bias = torch.tensor([one.logits for one in self.lessons if len(one) == 1]).median(0).values / 2
        self._teach("lessons", EPOCHS)

    def check(self, phase: str, triples: list[Triple]) -> list[Triple]:
        """The pairs in which the teacher, too, finds the style that the rewrite was to have."""
        examples = self.data.examples
        rewrites = [draft if target == examples[at].ids else target for draft, target, at in triples]
        rows = list(map(list, dict.fromkeys(map(tuple, rewrites))))
        answers = self.trainer.once(f"{phase}-teacher", lambda: self.teacher.logits(rows).tolist())
        self.lessons += map(Lesson, rows, answers)
        self._teach(f"{phase}-lessons", EPOCHS / 2)
        said = dict(zip(map(tuple, rows), answers, strict=True))
        labels = torch.tensor([examples[at].labels[0] for _, _, at in triples])
        odds = log_odds(self._calibrated([said[tuple(ids)] for ids in rewrites]), labels).tolist()
        return [
            triple
            for triple, rewrite, its in zip(triples, rewrites, odds, strict=True)
            if (its if rewrite is triple[1] else -its) > SURE
        ]

    def _ask_about_attempts(self) -> list[tuple[Ids, list[float]]]:
        data = self.data
        words = [[word] for word in range(FIRST_WORD, len(data.vocabulary))]
        found = list(zip(words, self.teacher.logits(words).tolist(), strict=True))
        for flips in self.trainer.paced("teacher", random_flips(data, self.config.teacher_sentences)):
            rows = attempts(self.network, data, flips, ATTEMPTS)
            rows += [data.examples[at].ids for at, _, _ in flips[::3]]
            found += zip(rows, self.teacher.logits(rows).tolist(), strict=True)
        return found

    def _calibrated(self, logits: list[list[float]]) -> Tensor:
        return SHARPNESS * (torch.tensor(logits) - self.bias)

    def _teach(self, phase: str, epochs: float) -> None:
        verifier, device = self.network.verifier, self.trainer.device
        on_real = reader_loss(verifier, self.data, 0, self.config)

        def loss(batch: list[Lesson], progress: float) -> Terms:
            # "Mixed" has the logit 0, so it takes its share of what the teacher is unsure of.
            said = nn.functional.pad(self._calibrated([lesson.logits for lesson in batch]), (0, 1))
            beliefs = (said / TEMPERATURE).softmax(dim=1).to(device, non_blocking=True)
            ids = drop_words(ended([lesson.ids for lesson in batch], device), 0.02)
            each = [
                nn.functional.cross_entropy(logits / TEMPERATURE, beliefs)
                for logits in verifier.member_logits(ids, 0)
            ]
            taught = torch.stack(each).mean()
            real = on_real(random.choices(self.data.examples, k=len(batch) // 4 + 1), progress)["loss"]
            return {"loss": TEMPERATURE**2 * taught + REAL * real, "taught": taught, "real": real}

        self.trainer.fit(phase, verifier.readers[0], self.lessons, loss, epochs=epochs)
