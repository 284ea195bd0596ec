package trust

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

func TestStoresGiveBackTheirCertificates(t *testing.T) {
	certs := Certs{[]byte("one"), bytes.Repeat([]byte(jksCertType), 50)}
	key := []byte("-----BEGIN PRIVATE KEY-----\r\nAAAA\r\n-----END PRIVATE KEY-----\r\n")
	bags := []byte("\x30" + certBag + "\xa0\x82\x00\x07\x04\x82\x00\x03one" + certBag + "\xa0\x82\xff\xff\x04\x82\xff\xfbcut")
	for name, c := range map[string]struct{ got, want Certs }{
		"PEM":      {FromPEM(append(key, certs.PEM()...)), certs},
		"JKS":      {FromJava(certs.JKS()), certs},
		"cut JKS":  {FromJava(certs.JKS()[:100]), certs[:1]},
		"PKCS #12": {FromJava(bags), certs[:1]},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestJavaKeepsItsOptions(t *testing.T) {
	got := Settings{HasCA: true, TellJava: true}.WithJava([]string{javaVar + "=-Xmx1g", "A=b"})
	if want := []string{"A=b", javaVar + "=-Djavax.net.ssl.trustStore=" + JavaStore + " -Xmx1g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
