// The last stage of the model behind `default`: factkit train checker-further --from runs/checker
// It goes deeper, on another sample, with more of the near neighbours and real documents that the first stage fails.
local data = import 'lib/data.libsonnet';
local first = import 'checker.jsonnet';

first {
  local take = $.take,

  data+: {
    sets+: {
      hard+: take(950),
      reworded: data.contrasts('reworded') + take(780),
      assistants+: take(200),
      web+: take(250),
      summaries+: take(300),
      retrieved+: take(200),
      known+: take(90),
      factcg+: take(130),
      defacto+: take(130),
      ragtruth+: take(900) + { weight: 480 },
      fm2+: take(380),
      covid+: take(240),
      tables+: take(300),
      plain+: { weight: 0 },
      fever+: { weight: 0 },
      condaqa+: { weight: 0 },
    },
  },
  trainer+: { max_steps: 275, accumulation: 4, trained_layers: 18, lr: 4e-4, sample_seed: 2, cache_frozen: false },
}
