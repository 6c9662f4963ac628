// Equal tuning for Table 5: each row with a lower and a higher rate for its new layers.
local table = import 'sweeps/tarsa-table-5.jsonnet';

table {
  seeds: [1],
  variants: [
    if rate == null then row { quoted: {} }
    else { name: '%s-lr-%s' % [row.name, rate], set: row.set { 'trainer.lr': std.parseJson(rate) } }
    for rate in [null, '3e-3', '3e-4']
    for row in table.variants
  ],
}
