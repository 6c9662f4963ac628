"""Tiny data and checkpoints, made on the spot."""

import json
import string

THINGS = ["lamp", "river", "garden", "engine", "window", "castle"]
WORDS = [*THINGS, "the", "is", "not", "red", "blue", "old", "near", "town", "bread", "needs", "flour"]
NLI_LABELS = ["contradiction", "entailment", "neutral"]


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def toy_records():
    """Eighteen claims whose first sentence settles them."""
    records = []
    for thing in THINGS:
        for label, text in (("SUPPORTS", "is red"), ("REFUTES", "is not red"), ("NOT ENOUGH INFO", "is old")):
            others = ["Bread needs flour.", "The town is near."][: len(records) % 4]
            records.append(
                {
                    "id": str(len(records)),
                    "claim": f"The {thing} is red.",
                    "label": label,
                    "evidence": [{"id": "a", "title": thing, "text": f"The {thing} {text}."}, *others],
                    "gold": [] if label == "NOT ENOUGH INFO" else [["a"]],
                }
            )
    return records


def wiki_page(page_id, *sentences):
    return {"id": page_id, "text": "", "lines": "\n".join(f"{n}\t{text}" for n, text in enumerate(sentences))}


def make_checkpoint(folder, family, labels=NLI_LABELS):
    import torch
    import transformers

    characters = string.ascii_lowercase + string.digits + string.punctuation
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *WORDS,
        *characters,
        *(f"##{c}" for c in characters),
    ]
    transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32}
    settings = {
        "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
        "deberta": sizes | relative,
        "deberta-v2": sizes | relative | {"position_buckets": 32, "share_att_key": True},
        "albert": sizes | {"embedding_size": 16},
        "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 64},
        "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "bos_token_id": 2, "eos_token_id": 3},
        "modernbert": sizes | {"bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3},
        "bart": {"d_model": 32, "eos_token_id": 3}
        | {
            f"{side}_{key}": 2
            for side in ("encoder", "decoder")
            for key in ("layers", "attention_heads", "ffn_dim")
        },
    }.get(family, sizes)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokens), pad_token_id=0, id2label=dict(enumerate(labels)), **settings
    )
    config.initializer_range = 0.2  # Large enough for the input to show in the output.
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return str(folder)
