// ARCT as inference: does reason plus warrant entail the claim? Training starts from the NLI model's own head.
local data = import 'lib/data.libsonnet';

{
  // Without negated claims, the model learns the warrants' cue words and stops reading the claim.
  data: data.arct { augmenter: { type: 'negation', share: 0.5 } },
  model: {
    encoder: {
      type: 'transformer-xh',
      backbone: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli',
      hops: 0,
      keep_head: true,
    },
    aggregator: 'mean',
  },
  trainer: { epochs: 1, batch_size: 16, lr: 1e-4, pretrained_lr: 3e-5, trained_layers: 6, cache_frozen: true },
}
