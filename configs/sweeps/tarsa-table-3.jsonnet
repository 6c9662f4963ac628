// TARSA's Table 3: the comparators on Snopes. The paper's "macro F1" is harmonic_f1.
local tables = import 'lib/tables.libsonnet';

tables.snopes {
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.573, 0.611, 0.54],
    ['transformer-xh', 0.531, 0.532, 0.529],
    ['kgat', 0.465, 0.493, 0.44],
    ['gear', 0.352, 0.368, 0.337],
    ['bert-concat', 0.478, 0.485, 0.474],
    ['bert-emb', 0.485, 0.493, 0.477],
    ['majority', 0.249, 0.17, 0.198],
    ['random', 0.333, 0.333, 0.333],
  ]),
}
