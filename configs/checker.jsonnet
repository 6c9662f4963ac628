// The model behind `default`: adapters and a span head on a large NLI checkpoint. checker-further.jsonnet goes on from it.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local sets = data.sets;
local near_misses = { augmenter: { type: 'near-misses', variants: 2, share: 0.3 } };

{
  // Sized for a laptop. With a GPU, import this file, raise `scale`, and set `max_steps` to null.
  scale:: 1,
  take(count):: { max_examples: std.floor(count * $.scale), weight: count },
  local take = $.take,

  data: {
    retriever: retrieval.hybrid(),
    context_retriever: retrieval.fused(12),
    sets: {
      assistants: data.contrasts('assistants') + take(650),
      web: data.contrasts('web') + take(450),
      summaries: data.contrasts('summaries') + take(350),
      retrieved: data.contrasts('retrieved') + take(500),
      hard: data.contrasts('hard') + take(750) + { dev: data.contrasts('hard-dev').train },
      plain: data.contrasts('plain') + take(100),
      known: data.contrasts('known') + take(220),
      varied: { dev: data.contrasts('varied-dev').train },
      factcg: sets.factcg + take(350),
      defacto: sets.defacto + near_misses + take(300),
      ragtruth: sets.ragtruth + near_misses + take(1500) + {
        repeats: { SUPPORTS: 0.35, REFUTES: 1.5, 'NOT ENOUGH INFO': 1.5 },
        weight: 750,  // About as many as that leaves.
      },
      fever: data.fever + near_misses + take(100) + { test: null },
      fm2: sets.fm2 + take(50),
      tables: sets.tables + take(130),
      covid: sets.covid + take(40),
      condaqa: sets.condaqa + take(80),
      // Its 17 claims recur in every contract, so it is only scored.
      contracts: sets.contracts { weight: 0 },
    },
  },
  model: {
    encoder: {
      type: 'cross-encoder',
      backbone: 'MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli',
      adapter: { rank: 8, alpha: 16 },
    },
    aggregator: 'mean',
    join_evidence: true,
    spans: true,
    slim: true,
  },
  decider: 'passage',
  claim_words: 60,
  trainer: {
    epochs: 1,
    max_steps: 340,
    batch_size: 4,  // Memory grows with the batch, and not with the accumulation.
    accumulation: 2,
    trained_layers: 14,
    lr: 5e-4,
    warmup: 0.05,
    monitor: 'balanced_accuracy',
    max_eval_examples: 30,
  },
}
