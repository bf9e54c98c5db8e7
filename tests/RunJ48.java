import java.io.BufferedReader;
import java.io.FileReader;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Runs many J48 fits in one JVM. A job is a line: training file, test file, then J48's options. */
public class RunJ48 {
    public static void main(String[] args) throws Exception {
        for (String job : Files.readAllLines(Path.of(args[0]))) {
            String[] parts = job.split("\t", -1);
            Instances train = read(parts[0]), test = read(parts[1]);
            J48 tree = new J48();
            tree.setOptions(parts[2].split(" "));
            long start = System.nanoTime();
            tree.buildClassifier(train);
            StringBuilder line = new StringBuilder();
            line.append((System.nanoTime() - start) / 1e9).append(' ');
            line.append((int) tree.measureNumLeaves());
            for (int row = 0; row < test.numInstances(); row++) {
                line.append(' ').append((int) tree.classifyInstance(test.instance(row)));
            }
            System.out.println(line);
        }
    }

    static Instances read(String path) throws Exception {
        try (BufferedReader reader = new BufferedReader(new FileReader(path))) {
            Instances rows = new Instances(reader);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }
}
