package plugin

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// deepSeekRows gives the ids of DeepSeek's own rows, each with the name of its provider.
var deepSeekRows = [][2]string{{"llm-deepseek", "deepseek-official"}, {"llm-deepseek-account", "deepseek-account"}}

// Providers names those whose own retryPolicy asks for more than we do by default.
type Providers struct {
	// Persistent ask for more than five retries, and Slower for longer waits.
	Persistent, Slower []string
}

// add takes note of the providers in some settings. config returns those of the plugin with an id.
func (p *Providers) add(config func(id string) *yaml.Node) {
	add := func(name string, provider *yaml.Node) {
		policy := field(provider, "retryPolicy")
		if number(field(policy, "maxRetries")) > 5 || field(policy, "mode").Value == "always" {
			p.Persistent = appendNew(p.Persistent, name)
		}
		// A larger maxDelayMs alone changes nothing: the default waits stay below the default limit.
		if number(field(field(policy, "backoff"), "initialDelayMs")) > 500 {
			p.Slower = appendNew(p.Slower, name)
		}
	}
	if providers := field(config("llm-pi-ai"), "providers"); providers.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(providers.Content, 2) {
			add(pair[0].Value, pair[1])
		}
	}
	for _, row := range deepSeekRows {
		add(row[1], config(row[0]))
	}
}

// number is 0 for what is no number.
func number(node *yaml.Node) (n float64) {
	_ = node.Decode(&n)
	return n
}

// settings reads settings.yaml, where releases before 0.2 keep a section for each plugin.
func settings(home string) func(id string) *yaml.Node {
	var document yaml.Node
	data, _ := readFile(home, "settings.yaml", maxSize)
	if yaml.Unmarshal(data, &document) != nil || len(document.Content) == 0 {
		return layers{}.config
	}
	return func(id string) *yaml.Node { return field(document.Content[0], id) }
}
