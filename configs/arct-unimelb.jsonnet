// UniMelb's siamese LSTMs on ARCT. `--var variant=NAME` picks a row of the paper's Table 1, or a fuzzer.
local data = import 'lib/data.libsonnet';
local unimelb = import 'lib/unimelb.libsonnet';

unimelb.base { data: data.arct } + unimelb.named(std.extVar('variant'))
