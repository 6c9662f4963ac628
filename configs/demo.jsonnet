// TARSA in a minute, on 144 model-labelled claims. It shows that things work, and is no benchmark.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  // For your own files: data: { reader: 'jsonl', train: 'train.jsonl', dev: 'dev.jsonl' },
  data: data.demo,
  model+: { topics+: { num_topics: 10 } },
  trainer+: { epochs: 4 },
}
