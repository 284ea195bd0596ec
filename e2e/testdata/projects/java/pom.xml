<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- The parent is only in the user's local repository. -->
  <parent>
    <groupId>test.example</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath/>
  </parent>
  <artifactId>total</artifactId>
</project>
