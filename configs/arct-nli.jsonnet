// ARCT as inference: does reason plus warrant entail the claim? Training starts from the NLI model's own head.
local data = import 'lib/data.libsonnet';

{
  data: data.arct,
  model: {
    encoder: {
      type: 'transformer-xh',
      backbone: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli',
      hops: 0,
      keep_head: true,
    },
    aggregator: 'mean',
  },
  trainer: { epochs: 2, batch_size: 16, lr: 1e-4, pretrained_lr: 3e-5, trained_layers: 6, cache_frozen: true },
}
