package support

import "testing"

func TestWhatIsLetThrough(t *testing.T) {
	for _, tt := range []struct {
		hide   func(string) string
		kept   []string
		hidden map[string]string
	}{
		{Token, []string{"e", "$t1", "5", "env_1", "signal2", "__disposeResources", "toStreamChunks", "PiAiAdapter", "baseURL", "MAX_RETRIES",
			`"agent/request-error"`, `"loop/request-failed"`, `"aborted"`, `""`},
			map[string]string{"8443": Hidden, "AKIAIOSFODNN7EXAMPLE": Hidden, "sk_live_abcdef": Hidden, "d41d8cd98f00b204": Hidden, "你好": Hidden,
				`"hunter"`: `"…"`, `"/home/agent/x"`: `"…"`, `"agent.example/v1"`: `"…"`, `"the request failed"`: `"…"`, `'a "b"'`: `"…"`, "/x/": "/…/"}},
		{Version, []string{"0.2.1", "0.2.1-rc.2", "0.2.3-alpha.12"},
			map[string]string{"": "unknown", "10.1.2.3": Hidden, "sk-123": Hidden, "1.0.0-alice": "1.0.0…", "1.0.0-rc.1+alice": "1.0.0-rc.1…"}},
		{Path, []string{"Contents/Resources/app.asar/dsh/node_modules/@deepseek-ai/dsh-llm-retry/lib/index.js", "."},
			map[string]string{"alice/node_modules": "…/node_modules"}},
		{Package, []string{"dsh-llm-retry-any"}, map[string]string{"@alice/dsh-reconnect": "dsh-reconnect", "alice": Hidden}},
	} {
		for _, text := range tt.kept {
			tt.hidden[text] = text
		}
		for text, want := range tt.hidden {
			if got := tt.hide(text); got != want {
				t.Errorf("%s became %s, want %s", text, got, want)
			}
		}
	}
}
