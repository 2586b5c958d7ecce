package plugin

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// deepSeekRows gives the ids of DeepSeek's own rows, each with the name of its provider.
var deepSeekRows = [][2]string{{"llm-deepseek", "deepseek-official"}, {"llm-deepseek-account", "deepseek-account"}}

// persistent names the providers that ask for more than five retries. config
// returns the settings of the plugin with an id.
func persistent(config func(id string) *yaml.Node) (names []string) {
	add := func(name string, provider *yaml.Node) {
		policy := field(provider, "retryPolicy")
		var count float64
		_ = field(policy, "maxRetries").Decode(&count) // What is no number asks for nothing.
		if count > 5 || field(policy, "mode").Value == "always" {
			names = append(names, name)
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
	return names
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
