import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** The scenario with its stores made by Java code, while the JVM takes SIGSEGV for null checks of its own. */
public class Scenario {
    static native long open();

    static native void draw(boolean wait);

    static int length(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long bytes = open();
        for (int frame = 1; frame <= 3; frame++) {
            draw(arguments[1].equals("ok"));
            for (int offset = 0; offset < 16384; offset++) {
                unsafe.putByte(bytes + offset, (byte) frame);
                if (length(offset % 4096 == 0 ? null : new int[1]) == 0)
                    throw new AssertionError();
            }
        }
        System.out.println("finished");
    }
}
