package runner

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
)

func TestLiveLogSplitsNoSecret(t *testing.T) {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte("thirty-two bytes of no real use!")))
	if err != nil {
		t.Fatal(err)
	}
	key, token := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "ghp_"+"a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	var log liveLog
	var shown string
	for _, b := range []byte("one\n" + key + "use " + token + "\nlast\n") {
		_, _ = log.Write([]byte{b})
		text, _ := log.take()
		shown += text
	}
	if !strings.HasPrefix(shown, "one\n") || !strings.HasSuffix(shown, "last\n") || strings.Contains(shown, token) || strings.Contains(shown, strings.Split(key, "\n")[1]) {
		t.Errorf("shown:\n%s", shown)
	}
}
