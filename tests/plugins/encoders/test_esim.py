import torch

from factkit import Encoder, Evidence, Row
from factkit_plugins.encoders.esim import BiLstm


def test_the_bilstm_equals_torchs_own_on_each_text_alone():
    torch.manual_seed(0)
    ours, theirs = BiLstm(3, 4), torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    backward = {f"{name}_reverse": weight for name, weight in ours.backward.state_dict().items()}
    theirs.load_state_dict(ours.onward.state_dict() | backward)
    x = torch.randn(1, 5, 3)
    torch.testing.assert_close(ours(x, torch.arange(5)[None] < 3)[:, :3], theirs(x[:, :3])[0])


def test_pretrained_vectors_stay_fixed_and_an_unknown_word_matches_itself(tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("lamp 1 -1\nred -1 1\n")
    rows = [Row("Lamp zork", (Evidence("red zork quux"),))]
    encoder = Encoder.create({"type": "esim", "vectors": str(vectors), "max_length": 2})
    encoder.fit(rows)
    [[claim, sentence]] = encoder.prepare(rows)
    assert encoder.embedding(claim[0]).tolist() == [1, -1] and not encoder.embedding.weight.requires_grad
    assert claim[1] == sentence[1] and len(sentence) == 2 and encoder.truncated(rows) == [True]
