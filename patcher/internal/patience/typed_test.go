package patience

import (
	"encoding/json"
	"os"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestParseMinutes(t *testing.T) {
	data, err := os.ReadFile("testdata/minutes.json")
	fixtures.Check(t, err)
	var examples []struct {
		Typed   string
		Minutes *int // nil if it is refused
	}
	if fixtures.Check(t, json.Unmarshal(data, &examples)); len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, want := range examples {
		if got, ok := ParseMinutes(want.Typed); ok != (want.Minutes != nil) || ok && got != *want.Minutes {
			t.Errorf("%q: got %d, %t", want.Typed, got, ok)
		}
	}
}
