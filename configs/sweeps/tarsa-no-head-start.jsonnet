// TARSA and its nearest rivals, when none starts from the backbone's own classifier.
local tables = import 'lib/tables.libsonnet';

tables.fever {
  variants: [
    { name: name + '-cold', set: tables.systems[name] { 'model.head_start': false } }
    for name in ['tarsa', 'transformer-xh', 'max']
  ],
}
