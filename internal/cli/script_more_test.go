//go:build more

package cli_test

import "testing"

func TestMoreScripts(t *testing.T) { runScripts(t, "testdata/more") }
