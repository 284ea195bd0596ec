package stubs

import (
	"maps"
	"slices"
)

func hasProperties(schema object) bool {
	properties, _ := schema["properties"].(object)
	return len(properties) > 0
}

// partsOf returns a schema with all that it extends by $ref and allOf. A part that cannot be read is nil.
func (r *reader) partsOf(schema object) []object {
	parts, seen := []object{schema}, map[uintptr]bool{addressOf(schema): true}
	add := func(node any) {
		if part, _ := node.(object); !seen[addressOf(part)] {
			seen[addressOf(part)] = true
			parts = append(parts, part)
		}
	}
	for i := 0; i < len(parts); i++ {
		if ref, ok := parts[i]["$ref"].(string); ok {
			target, _ := r.resolve(ref)
			add(target)
		}
		all, _ := parts[i]["allOf"].([]any)
		for _, member := range all {
			if !r.pay(0) {
				return append(parts, nil)
			}
			add(member)
		}
	}
	return parts
}

// isOpen reports whether a part may bring properties that it does not list. JSON Schema allows
// any by default, but then a misspelt argument would be no error.
func isOpen(part object) bool {
	return part == nil || slices.ContainsFunc([]string{
		"additionalProperties", "unevaluatedProperties", "patternProperties", "anyOf", "oneOf", "if", "dependentSchemas",
	}, func(key string) bool { return part[key] != nil && part[key] != false })
}

// object leaves a record's fields for later, which is what ends a cycle.
func (r *reader) object(schema object, name string, depth int) *shape {
	found := r.named[addressOf(schema)]
	if found == nil {
		parts := r.partsOf(schema)
		open := slices.ContainsFunc(parts, isOpen)
		if !slices.ContainsFunc(parts, hasProperties) && (open || schema["additionalProperties"] != false) {
			if schema["patternProperties"] != nil {
				return &shape{kind: mapKind, item: unknown()}
			}
			return &shape{kind: mapKind, item: r.read(schema["additionalProperties"], name+"Value", depth)}
		}
		name = r.types.claim(name[:min(len(name), maxName)])
		found = &record{name: name, doc: r.doc(schema["description"]), open: open, parts: parts}
		r.named[addressOf(schema)] = found
		r.records = append(r.records, found)
	}
	r.pay(len(found.name))
	found.uses++
	return &shape{kind: recordKind, record: found}
}

// fill reads a record's fields, the required ones first.
func (r *reader) fill(rec *record) {
	properties, required := object{}, map[string]bool{}
	for _, part := range rec.parts {
		own, _ := part["properties"].(object)
		needed, _ := part["required"].([]any)
		if !r.pay((len(own) + len(needed)) * nodeCost) {
			rec.open = true
			return
		}
		for name, property := range own {
			if properties[name] == nil {
				properties[name] = property
			}
		}
		for _, each := range needed {
			if name, ok := each.(string); ok {
				required[name] = true
			}
		}
	}
	for name := range required {
		if properties[name] == nil {
			properties[name] = true
		}
	}
	names := slices.Sorted(maps.Keys(properties))
	for _, must := range []bool{true, false} {
		for _, name := range names {
			if required[name] != must || properties[name] == false {
				continue
			}
			if !r.pay(len(name)) {
				rec.open = true
				return
			}
			property, _ := properties[name].(object)
			s := r.read(properties[name], rec.name+pascal(name), 0)
			rec.fields = append(rec.fields, field{name: name, doc: r.doc(property["description"]), required: must, shape: s})
		}
	}
}
