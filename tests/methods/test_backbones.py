"""Our T5 and BART against those of `transformers`, on tiny random checkpoints."""

import pytest
import torch

from restyle.core.errors import UserError
from restyle.methods.revision.backbones.t5.conversion import converted
from restyle.methods.revision.backbones.t5.network import FluentNetwork, Steering
from restyle.methods.revision.backbones.t5.transformer import Sizes

pytestmark = pytest.mark.pretrained
T5 = {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 2, "num_decoder_layers": 1, "num_heads": 3}
BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 2, "init_std": 0.3} | {
    f"{side}_{size}": value
    for side in ("encoder", "decoder")
    for size, value in {"attention_heads": 2, "ffn_dim": 24}.items()
}


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("t5", T5),
        ("t5", T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
        ("mt5", T5),
        ("bart", BART),
        ("mbart", BART | {"scale_embedding": True}),
    ],
)
@torch.no_grad()
def test_a_converted_checkpoint_gives_the_same_logits(kind, sizes):
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    torch.manual_seed(0)
    theirs = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(kind, vocab_size=30, **sizes)).eval()
    shape, weights = converted(theirs)
    ours = FluentNetwork(Sizes(30, latent=4, bag=30, **shape))
    ours.load_state_dict(weights, strict=False)
    source, written = torch.tensor([[5, 6, 7, 2], [8, 2, 0, 0]]), torch.tensor([[9, 4, 5], [9, 7, 6]])
    mask, still = source > 0, Steering(torch.zeros(2, 16), torch.zeros(2, 30))
    memory = ours.remember(ours.read(source, 0.0 * source), mask), mask[:, None]
    found = ours.logits(written, still, 0 * written - 1, 0 * written, memory)
    expected = theirs(source, attention_mask=mask, decoder_input_ids=written).logits.flatten(0, 1)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_another_kind_of_model_is_refused():
    from transformers import AutoConfig, AutoModel

    bert = AutoModel.from_config(
        AutoConfig.for_model("bert", hidden_size=12, num_hidden_layers=1, vocab_size=9)
    )
    with pytest.raises(UserError, match="T5"):
        converted(bert)
