import java.net.URI;
import java.security.KeyStore;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Prints the reply to a request that has $KEY, and fails unless the usual roots are trusted too. */
public class Get {
    public static void main(String[] args) throws Exception {
        var connection = URI.create(args[0]).toURL().openConnection();
        connection.setRequestProperty("Authorization", "Bearer " + System.getenv("KEY"));
        System.out.print(new String(connection.getInputStream().readAllBytes()));
        var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init((KeyStore) null);
        System.exit(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers().length > 50 ? 0 : 1);
    }
}
