package example;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

public class Total {
    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("total", ".txt");
        Files.writeString(file, "total " + IntStream.rangeClosed(1, 100).parallel().sum() + "\n");
        System.exit(new ProcessBuilder("cat", file.toString()).inheritIO().start().waitFor());
    }
}
