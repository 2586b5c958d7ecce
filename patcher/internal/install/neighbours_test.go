package install

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestNeighbours(t *testing.T) {
	root := write(t, three("resources/app/node_modules"), pkg("resources/app/node_modules/dsh-reconnect", "1"))
	home := write(t,
		pkg(".dsh/profiles/desktop/"+retry, "2"),
		pkg(".dsh/profiles/desktop/node_modules/@someone/dsh-auto-continue", "3"),
		pkg(".dsh/profiles/desktop/node_modules/dsh-theme", "0"),
		pkg(".dsh/profiles/node_modules/dsh-unlimited-retry", "4"),
		pkg("custom/profiles/cli/node_modules/.pnpm/x/node_modules/dsh-llm-retry-any", "5"),
		files{
			"custom/profiles/cli/node_modules/dsh-llm-retry-any": "-> .pnpm/x/node_modules/dsh-llm-retry-any",
			".dsh/profiles/" + loop:                              "-> " + filepath.Join(root, "resources/app", loop),
			".dsh/profiles/" + piAI:                              "-> " + filepath.Join(root, "resources/app.asar", piAI),
			".dsh/profiles/" + retry:                             "-> " + filepath.Join(write(t, three("node_modules")), retry),
			".dsh/profiles/node_modules/dsh-reconnect":           "-> removed",
		})
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("DSH_HOME", "~/custom")
	appData, err := os.UserConfigDir()
	fixtures.Check(t, err)
	fixtures.Check(t, os.MkdirAll(appData, 0o755))
	fixtures.Check(t, os.Rename(write(t, pkg("harness/profiles/web/node_modules/dsh-session-robustness", "6")), filepath.Join(appData, "dsh-desktop")))

	want := []Neighbour{
		{"", "dsh-reconnect", Capped, false},
		{"desktop", "@deepseek-ai/dsh-llm-retry", Shadow, true},
		{"desktop", "@someone/dsh-auto-continue", NewTurn, true},
		{"node_modules", "dsh-unlimited-retry", Capped, true},
		{"cli", "dsh-llm-retry-any", Replaces, false},
		{"web", "dsh-session-robustness", Capped, true},
	}
	if got := find(t, root).Neighbours(open(t, root), []HomeDir{currentUser().configuredHome()}); !slices.Equal(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}
